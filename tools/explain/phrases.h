/* The phrases that belong to no one cause: errors, and the versions and places that a log names. */
#pragma once

#include "diagnose/phrase.h"

/* It ends at a row without a text. */
extern const struct phrase common_phrases[];
