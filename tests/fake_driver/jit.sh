#!/bin/bash
# The fake driver's compiler: NVIDIA's own tools, so that it refuses what a driver would.
# Usage: jit.sh module|object|link TOOLS SM FOLDER INPUT_NUMBER PTXAS_FLAGS
# Reads FOLDER/{image,member*}, leaves FOLDER/{cubin,info,error}, and exits with the driver's result.
set -u
step=$1 tools=$2 sm=$3 number=$5
read -ra flags <<<"$6"
cd "$4" || exit 1
: >info
: >error
rm -f cubin

magic() { od -An -tx1 -N4 "$1" | tr -d ' '; }
byte() { od -An -tu1 -j"$2" -N1 "$1" 2>/dev/null | tr -d ' '; }
release=$("$tools/ptxas" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')

# compile PTX [FLAG...]
compile() {
    local name='application ptx input' target=sm_$sm
    tr -d '\0' <"$1" >"$name"
    ! grep -q "^\.target sm_${sm}a" "$name" || target+=a
    "$tools/ptxas" -v -arch="$target" "${@:2}" "${flags[@]}" -o cubin "$name" 2>log
    local status=$?
    # Times would make two logs of one input differ.
    grep '^ptxas info' log | grep -v 'Compile time' >info
    ((status != 0)) || return 0
    grep -v '^ptxas info' log >error
    grep -q 'Unsupported \.version' error && return 222
    return 218
}

take_cubin() {
    local abi code
    abi=$(byte "$1" 8)
    code=$(byte "$1" $((abi < 8 ? 48 : 49)))
    ((code / 10 == sm / 10 && code <= sm)) || return 209
    ((abi < 8 || code >= 100 || release >= 13)) || return 200
    [[ $step == module ]] || "$tools/nvlink" -r -arch="sm_$sm" -o /dev/null "$1" 2>error || return 218
    cp "$1" cubin
}

# The entry for the newest architecture from LOWEST to this GPU's.
closest() {
    local code
    for ((code = sm; code >= $2; code--)); do
        compgen -G "parts/*sm_$code.$1" | head -n 1 | grep . && return
    done
    compgen -G "parts/*sm_${sm}a.$1"
}

take_fatbin() {
    local entry options
    rm -rf parts && mkdir parts
    (($(wc -c <"$1") > 16)) || return 209
    # Inside an object, because cuobjdump 12.2 takes bare fatbins of some sizes for other files.
    objcopy -I binary -O elf64-x86-64 --rename-section .data=.nv_fatbin "$1" parts/in.o
    (cd parts && "$tools/cuobjdump" -xelf all -xptx all in.o) &>/dev/null || return 200
    # A cuobjdump that predates zstd writes out the packed bytes.
    for entry in parts/*; do
        [[ $(magic "$entry") != 28b52ffd ]] || return 200
    done
    if entry=$(closest cubin $((sm / 10 * 10))); then
        take_cubin "$entry"
    elif entry=$(closest ptx 30); then
        read -ra options < <("$tools/cuobjdump" -ptx parts/in.o | sed -n 's/^ptxasOptions = //p')
        compile "$entry" "${options[@]}"
    else
        return 209
    fi
}

# take FILE NAME: leaves it as NAME.cubin, NAME.o or NAME.a for the linker.
take() {
    case $(magic "$1")-$(byte "$1" 18) in
    213c6172-*) cp "$1" "$2.a" && return ;;
    7f454c46-190) cp "$1" in.cubin && take_cubin in.cubin ;;
    7f454c46-*) cp "$1" "$2.o" && return ;;
    50ed55ba-*) take_fatbin "$1" ;;
    *) compile "$1" ;;
    esac && cp cubin "$2.cubin"
}

link() {
    "$tools/nvlink" -arch="sm_$sm" -o cubin input* 2>error || return 218
}

[[ $step != link ]] || { link; exit; }
[[ $step == module ]] || flags+=(-c)
take image "input$number"
status=$?
[[ $status == 209 && -e member1 ]] || exit $status

rm -f input*
step=object
flags+=(-c)
for member in member*; do
    take "$member" "input-$member"
    status=$?
    # Its linker refuses a member from a newer toolkit, such as cudadevrt, with 209.
    ((status == 0)) || exit $((status == 218 ? 209 : status))
done
link || exit 209
