#include "common/json_text.h"

#include "image/versions.h"

#include <stdlib.h>
#include <string.h>

json_t *text_as_json(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    for (char *at = ascii; at && *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = ascii ? json_string(ascii) : string;
    free(ascii);
    return string;
}

json_t *cuda_as_json(int cuda)
{
    return cuda > 0 ? json_sprintf("%d.%d", CUDA_PARTS(cuda)) : json_null();
}

const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *message_as_json(const struct message *message)
{
    json_t *fields = json_array();
    json_t *lines = NULL;
    for (size_t i = 1; i < message->count; i++) {
        if (message->lines[i].label) {
            lines = json_array();
            json_array_append_new(fields,
                                  json_pack("{so so}", "label",
                                            text_as_json(message->lines[i].label), "lines", lines));
        }
        json_array_append_new(lines, text_as_json(message->lines[i].text));
    }
    return json_pack("{ss so so so}", "severity", severity_name(message->severity), "cause",
                     text_as_json(message->cause), "headline", text_as_json(message->lines[0].text),
                     "fields", fields);
}

struct message message_from_json(const json_t *finding)
{
    struct message message = {.severity = severity_named(text_member(finding, "severity")),
                              .cause = text_member(finding, "cause"),
                              .lines = {{NULL, text_member(finding, "headline")}},
                              .count = 1};
    size_t i;
    size_t n;
    json_t *field;
    json_t *line;
    json_array_foreach(json_object_get(finding, "fields"), i, field) json_array_foreach(
        json_object_get(field, "lines"), n, line) if (message.count < MAX_MESSAGE_LINES)
        message.lines[message.count++] =
        (struct line){n ? NULL : text_member(field, "label"), json_string_value(line)};
    return message;
}
