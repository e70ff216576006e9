/* Reading captures for an HTML page. Context: the main thread. */
#pragma once

#include "cli/loaded_capture.h"
#include "cli/output_file.h"
#include "profiler/export/page/page.h"

/* Comes before the capture is read. The breakdown needs lp_breakdown_deinit(). */
void lp_prepare_sheet(struct lp_loaded_capture *capture, struct lp_breakdown *breakdown, bool has_timeline);

/* Reads the captures of the command line, and writes their page. Says which source files it has embedded. */
struct lp_error *lp_write_page(struct lp_loaded_capture *capture, bool withholds_source, struct lp_output_file *output);
