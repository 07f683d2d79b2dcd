/* Usage: is_trusted PATH */
#include "base/trust.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    return argc != 2 || !path_is_trusted(argv[1], geteuid());
}
