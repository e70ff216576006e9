/* Masks the secrets in commands: the values of arguments that name one, and passwords in URLs. What is masked already
 * stays as it is. Ownership: the caller frees every result. Context: any thread. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

#define LP_MASK "***"

typedef LP_VECTOR(char *) lp_command_words;

/* The program and its arguments, masked. */
lp_command_words lp_mask_command(const char *const *words, size_t count);
void lp_command_words_deinit(lp_command_words *words);

/* The values that lp_mask_command() would mask. None is empty. */
lp_command_words lp_command_secrets(const char *const *words, size_t count);

/* Masks those values in another text; a short one only where it is a word by itself. */
char *lp_mask_secrets(const char *text, const lp_command_words *secrets);

/* For text that may quote a command, such as a message or a test's name. Where an argument ends is no longer known
 * there, so a secret is taken to end at a space. */
char *lp_mask_text(const char *text);

bool lp_text_has_secret(const char *text);
