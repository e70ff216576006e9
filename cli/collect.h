/* What `limpet collect` needs from the system. Context: the main thread. */
#pragma once

#include "base/vector.h"
#include "profiler/collect/station.h"

typedef LP_VECTOR(char *) lp_words;

/* Gets out of the program's way, and returns its name, which the caller frees; or NULL if no agent has started this
 * process. `word` is the last that the agent has passed, or NULL. */
char *lp_collect_set_out(uint32_t pid, const char *word);

/* Appends the words, which the caller frees. False if the text is not quoted as for this system's shell. */
bool lp_collect_split(const char *text, lp_words *words);

/* Tells the agent where the collector is. */
void lp_collect_answer(const struct lp_station *station);
