// Handles SIGURG, and does with SIGWINCH all that own_sigurg.c does: so it uses both signals that the sampler can.
// warns: signal-held
#define SIGNAL SIGWINCH
#include "own_sigurg.c" // NOLINT(bugprone-suspicious-include)
