/* What the fuzzers share. Each defines `fuzz`, and aborts if a promise is broken. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* `text` has a NUL after its `length` bytes, and may be changed. */
void fuzz(char *text, size_t length);
/* An empty folder, which is removed at the end. */
const char *fuzz_folder(void);

#define expect(condition) ((condition) ? (void)0 : abort())
