/* The scratch is the plain folder that every cell has. */
#include "resource/scratch/backend.h"

const struct backend dir_backend = {.name = "dir"};
