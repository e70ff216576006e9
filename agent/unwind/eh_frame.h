/* Finds a function's entry in a loaded module's .eh_frame. Context: signal-safe; reads only within the given bounds. */
#pragma once

#include "agent/unwind/reader.h"

struct lp_unwind_tables {
    struct lp_range index;   /* .eh_frame_hdr; empty if there is none */
    struct lp_range entries; /* readable memory that holds .eh_frame */
    struct lp_range code;    /* readable memory around the address that was asked about; may be empty */
    bool rest_is_go;         /* code without an entry */
};

struct lp_frame_entry {
    struct lp_range code;
    struct lp_reader common_program, own_program;
    uint64_t code_factor, data_factor;
    bool is_signal_frame;
};

/* Where the index says that .eh_frame starts, or 0. */
uintptr_t lp_eh_frame_start(struct lp_range index);

bool lp_eh_frame_find(const struct lp_unwind_tables *tables, uintptr_t pc, struct lp_frame_entry *ret);
