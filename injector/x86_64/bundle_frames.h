/* A bundle's unwind tables, for the program's own unwinder. Each instruction looks like a signal frame that has
 * interrupted the instruction of the module which it stands for, so the module's tables take over from there.
 * Context: one thread at a time. */
#pragma once

#include "injector/x86_64/bundle_writer.h"

/* Appends the tables for all the writer's stand-ins, and returns the offset of their index. */
uint32_t lp_bundle_put_frames(struct lp_bundle_writer *writer, const struct lp_machine_code *code);
