/* A .lx file, and the graphs of its functions. These call fail(), so use them within attempt(). */
#ifndef LAZIX_FRONTEND_LX_PROGRAM_H
#define LAZIX_FRONTEND_LX_PROGRAM_H

#include "frontend/module.h"

/* Adds each top-level function of the source to an empty module. */
void program_read(lx_module *module, const char *text, size_t length, const char *file);

#endif
