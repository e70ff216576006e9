/* What a module says about its frames. */
#pragma once

#include "agent/unwind/eh_frame.h"
