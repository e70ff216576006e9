/* Puts what an agent could not record into words. Context: the collector's thread. */
#pragma once

#include "profiler/event/catalog.h"
#include "wire/records.h"

void lp_warn_of_notice(struct lp_catalog *catalog, uint32_t process, enum lp_notice notice);
