#pragma once

#include "diagnose/message.h"

#include <jansson.h>

/* JSON strings must be UTF-8, and file names need not be. NULL gives JSON's null. */
json_t *text_as_json(const char *text);
/* "12.4", or null for 0. */
json_t *cuda_as_json(int cuda);
/* A string member, or NULL. */
const char *text_member(const json_t *object, const char *key);
json_t *message_as_json(const struct message *message);
/* The message borrows its texts from `finding`. */
struct message message_from_json(const json_t *finding);
