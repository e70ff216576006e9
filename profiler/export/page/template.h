/* The page before its data, and after. embed.py makes them from the files in web/. */
#pragma once

extern const unsigned char lp_page_start[], lp_page_end[];
