// Does with SIGVTALRM all that own_sigurg.c does, and leaves SIGPROF to the sampler. Ruby uses this signal.
#define SIGNAL SIGVTALRM
#define OTHER_SIGNAL SIGVTALRM
#include "own_sigurg.c" // NOLINT(bugprone-suspicious-include)
