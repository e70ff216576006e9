/* Blocks whose pointers the scan for leaks would miss, known by the code that has allocated them. Both functions go
 * by the live blocks that the image's scan has listed. Context: the collector's thread. */
#pragma once

struct lp_image;

/* Fills the scan's `segments`. */
void lp_list_segments(struct lp_image *image);

/* An allocator's library may keep blocks for itself, and its data is no root. Adds those to the scan's list as blocks
 * to be ignored. */
void lp_ignore_allocators_own_blocks(struct lp_image *image);
