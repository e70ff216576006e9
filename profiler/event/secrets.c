/* An argument may itself be a command, as that of sh -c is. It is then split into words, and those are searched in the
 * same way. Each byte of a word remembers where it came from, so the quoting around a secret stays as it was. */
#include "profiler/event/secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/event/secret_names.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LOWER_CASE UPPER_CASE DIGITS "_.-"
#define SPACES " \t\r\n"
#define OPERATORS ";&|<>()`"

enum {
    NESTING_MAX = 6
};

struct word {
    char *text;
    bool **is_secret; /* for each byte, the flag of the argument's byte that it came from */
    bool starts_command;
};

typedef LP_VECTOR(struct word) word_list;

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_any_of(const char *text, size_t length, const char *const *choices) {
    for (; *choices; choices++)
        if (strlen(*choices) == length && strncasecmp(text, *choices, length) == 0)
            return true;
    return false;
}

static void hide(const struct word *word, const char *start, const char *end) {
    size_t length = strlen(LP_MASK);
    if (strncmp(start, LP_MASK, length) == 0 && is_one_of(start[length], OPERATORS "'\""))
        return; /* in a script, where the rest is no part of it */
    for (const char *at = start; at < end; at++)
        *word->is_secret[at - word->text] = true;
}

static bool is_setting(const char *value, size_t length) {
    static const char *const settings[] = {"0",        "1",    "true",  "false",    "yes",    "no",    "on",
                                           "off",      "none", "basic", "digest",   "auto",   "trust", "md5",
                                           "password", "peer", "ldap",  "kerberos", "gssapi", "ntlm",  "oauth",
                                           "oauth2",   "oidc", "saml",  "token",    NULL};
    return is_any_of(value, length, settings);
}

static bool is_path(const char *value, size_t length) {
    static const char *const globs[] = {"/*",     "./*",   "../*",  "~/*",   "?:\\\\*",
                                        "*.json", "*.pem", "*.key", "*.txt", NULL};
    char *copy = lp_memdup(value, length);
    bool is_one = lp_glob_matches_any(globs, copy);
    free(copy);
    return is_one;
}

/* As in customer_id_2024_v1: each part is a word, a number or very short. */
static bool is_made_of_words(const char *value, size_t length) {
    enum {
        SHORT_PART_MAX = 3,
        PART_MAX = 15
    };
    for (size_t at = 0; at < length;) {
        size_t part = LP_MIN(strcspn(value + at, "_-."), length - at);
        bool is_uniform = strspn(value + at, LOWER_CASE) >= part || strspn(value + at, DIGITS) >= part;
        if (part > PART_MAX || (part > SHORT_PART_MAX && !is_uniform))
            return false;
        at += part + 1;
    }
    return true;
}

static bool looks_random(const char *value, size_t length) {
    enum {
        LENGTH_MIN = 16
    };
    bool has_letter = false, has_digit = false;
    for (size_t i = 0; i < length; i++) {
        has_letter |= isalpha((unsigned char)value[i]) != 0;
        has_digit |= isdigit((unsigned char)value[i]) != 0;
    }
    bool is_text = memchr(value, ' ', length) || memchr(value, '(', length) || is_made_of_words(value, length);
    return length >= LENGTH_MIN && has_letter && has_digit && !is_text && !is_path(value, length);
}

/* Hides as much of a value as its name calls for. */
static void hide_value(const struct word *word, enum lp_secrecy secrecy, const char *start, const char *end) {
    size_t length = (size_t)(end - start);
    bool is_small_number = length <= 3 && strspn(start, DIGITS) >= length;
    if (secrecy == LP_SECRET_AFTER_USER) {
        const char *separator = strchr(start, ':') ? strchr(start, ':') : strchr(start, '%');
        if (separator && separator < end)
            hide(word, separator + 1 < end ? separator + 1 : start, separator + 1 < end ? end : separator);
    } else if (secrecy == LP_SECRET || secrecy == LP_SECRET_HEADER ||
               (secrecy == LP_SECRET_IF_JOINED && !is_setting(start, length)) ||
               (secrecy == LP_SECRET_IF_RANDOM && looks_random(start, length)) ||
               ((secrecy == LP_SECRET_UNLESS_PLAIN || secrecy == LP_SECRET_UNLESS_WORD) && !is_setting(start, length) &&
                !is_small_number && !is_path(start, length))) {
        hide(word, start, end);
    }
}

static const char *find_last(const char *start, const char *end, char character) {
    while (end > start)
        if (*--end == character)
            return end;
    return NULL;
}

static const char *skip_back(const struct word *word, const char *end, const char *set) {
    while (end > word->text && is_one_of(end[-1], set))
        end--;
    return end;
}

/* Whether a URL's path names a database, a queue or the like, and so has no @ as that of a web page may. */
static bool is_service_url(const struct word *word, const char *scheme_end) {
    static const char *const globs[] = {"postgres*", "mysql*",  "mariadb*",    "mongodb*", "mssql*",
                                        "sqlserver", "oracle*", "clickhouse*", "redis*",   "valkey*",
                                        "amqp*",     "nats",    "smtp*",       NULL};
    const char *scheme = skip_back(word, scheme_end, LOWER_CASE DIGITS "+");
    char *copy = lp_memdup(scheme, (size_t)(scheme_end - scheme));
    bool is_one = lp_glob_matches_any(globs, copy);
    free(copy);
    return is_one;
}

/* A number, or a variable such as $PORT. */
static bool is_port(const char *start, const char *end) {
    size_t length = (size_t)(end - start);
    bool is_variable =
        is_one_of(*start, "$%{") && (strspn(start, UPPER_CASE DIGITS "_$%{}") >= length || end[1] == '@');
    return is_variable || strspn(start, DIGITS) >= length;
}

/* The @ before a URL's host, or NULL. A password may have a /, ?, # or @ that should have been escaped. */
static const char *end_of_user_info(const char *start, bool is_service) {
    const char *end = start + strcspn(start, "/?#" SPACES), *at_sign = find_last(start, end, '@');
    const char *colon = memchr(start, ':', (size_t)((at_sign ? at_sign : end) - start));
    if (!colon || *start == '[' || !is_one_of(*end, "/?#"))
        return at_sign;
    const char *later = is_service ? find_last(end, end + strcspn(end, "=" SPACES), '@') : NULL;
    if (later && (!at_sign || is_one_of(later[1 + strspn(later + 1, NAME_CHARACTERS)], ":/")))
        return later;
    if (at_sign || is_port(colon + 1, end))
        return at_sign;
    later = end + strcspn(end, "@" SPACES);
    return *later == '@' ? later : NULL;
}

/* `start` is what follows a URL's "//". */
static void hide_user_info(const struct word *word, const char *start, bool is_service) {
    const char *at_sign = end_of_user_info(start, is_service);
    if (!at_sign || strncmp(at_sign, "@sha256:", 8) == 0) /* a container image */
        return;
    const char *colon = memchr(start, ':', (size_t)(at_sign - start));
    if (colon)
        hide(word, colon + 1, at_sign);
    /* Code hosts take a token as the user. */
    const char *user_end = colon ? colon : at_sign;
    if (start + strcspn(start, ".%@:") == user_end)
        hide_value(word, LP_SECRET_IF_RANDOM, start, user_end);
}

static bool is_ip_address(const char *host) {
    size_t dots = 0;
    for (const char *at = host; is_one_of(*at, DIGITS "."); at++)
        dots += *at == '.';
    return dots == 3 || *host == '[';
}

/* As in user:password@example.com, which curl and Go's database drivers take. */
static bool is_url_without_scheme(const char *text) {
    static const char *const schemes[] = {"mailto", "sip", "xmpp", "jdbc", NULL};
    size_t length = strspn(text, NAME_CHARACTERS);
    const char *host = text + strcspn(text, "/@" SPACES);
    if (length == 0 || text[length] != ':' || text[length + 1] == ':' || *host++ != '@' ||
        is_any_of(text, length, schemes))
        return false;
    size_t host_length = strspn(host, LOWER_CASE DIGITS ".-");
    bool is_domain = is_one_of(*host, LOWER_CASE) && (memchr(host, '.', host_length) || strcmp(host, "localhost") == 0);
    return is_ip_address(host) || (host[host_length] ? is_one_of(host[host_length], ":/(") : is_domain);
}

/* As in jdbc:oracle:thin:user/password@host. */
static void search_oracle_url(const struct word *word) {
    const char *url = strstr(word->text, "jdbc:oracle:");
    const char *slash = url ? url + strcspn(url, "/@" SPACES) : NULL;
    const char *at_sign = slash && *slash == '/' ? find_last(slash, slash + strcspn(slash, SPACES), '@') : NULL;
    if (at_sign)
        hide(word, slash + 1, at_sign);
}

static void search_urls(const struct word *word) {
    for (const char *at = word->text; (at = strstr(at, "://")); at += 3)
        hide_user_info(word, at + 3, is_service_url(word, at));
    search_oracle_url(word);
    const char *value = word->text + strspn(word->text, NAME_CHARACTERS);
    value = *value == '=' ? value + 1 : word->text;
    if (is_url_without_scheme(value))
        hide_user_info(word, value, false);
}

static const char *name_before(const struct word *word, const char *end) {
    return skip_back(word, end, NAME_CHARACTERS);
}

static bool follows_space(const struct word *word, const char *at) {
    return word->text + strcspn(word->text, SPACES) < at;
}

/* NULL if it is never closed. */
static const char *closing_quote(const char *opening, bool has_escapes) {
    char closing = (char)(*opening == '{' ? '}' : *opening);
    for (const char *at = opening + 1; *at; at++) {
        if (*at == closing)
            return at;
        at += has_escapes && *at == '\\' && at[1];
    }
    return NULL;
}

/* In a list such as a connection string, a value ends only where another setting begins. */
static const char *end_of_listed_value(const char *value) {
    const char *at = value;
    for (; *at; at++) {
        if (!is_one_of(*at, ";&, "))
            continue;
        const char *name = at + 1 + (*at == ';' && at[1] == ' ');
        size_t length = strspn(name, *at == ';' ? NAME_CHARACTERS " " : NAME_CHARACTERS);
        if ((length > 0 && name[length] == '=') || (*at == ';' && !*name) || (*at == ' ' && *name == '-'))
            break;
    }
    return at;
}

static void search_assignment(const struct word *word, const char *equals) {
    const char *name_end = equals > word->text && equals[-1] == ']' ? equals - 1 : equals; /* as in user[password] */
    const char *name = name_before(word, name_end), *value = equals + 1, *end;
    size_t length = (size_t)(name_end - name);
    enum lp_secrecy secrecy = lp_secrecy_of_name(name, length);
    bool is_first = name == word->text;
    if (secrecy == LP_NOT_SECRET ||
        (follows_space(word, name) && name[-1] != ';')) /* that is found when the word is split */
        return;
    if (is_first && (*name == '-' || strspn(name, UPPER_CASE DIGITS "_") == length))
        end = value + strlen(value);
    else if (is_one_of(*value, "'\"{") && (end = closing_quote(value, true)))
        value++;
    else if (!is_first && is_one_of(name[-1], "?&"))
        end = value + strcspn(value, "&" SPACES);
    else
        end = end_of_listed_value(value);
    hide_value(word, secrecy, value, end);
}

/* The length of "Bearer" or the like, if that is the text's first word. */
static size_t scheme_length(const char *text) {
    static const char *const schemes[] = {"Bearer", "Basic", "Token", "Digest", "Negotiate", "NTLM", "ApiKey", NULL};
    size_t length = strcspn(text, " ");
    return is_any_of(text, length, schemes) ? length : 0;
}

/* Of a string within a string, whose quotes each follow so many backslashes. NULL if it is never closed. */
static const char *closing_escaped_quote(const struct word *word, const char *opening, size_t backslashes) {
    for (const char *at = opening; (at = strchr(at + 1, *opening));)
        if ((size_t)(at - skip_back(word, at, "\\")) % (2 * backslashes + 2) == backslashes)
            return at - backslashes;
    return NULL;
}

/* As in {"password": "x"}, {\"password\": \"x\"} or {password: "x"}. */
static void search_json_member(const struct word *word, const char *colon) {
    const char *key_end = skip_back(word, colon, SPACES);
    bool is_quoted = key_end > word->text && is_one_of(key_end[-1], "'\"");
    const char *name_end = is_quoted ? skip_back(word, key_end - 1, "\\") : key_end;
    const char *name = name_before(word, name_end), *before = is_quoted ? name : skip_back(word, name, SPACES);
    if (before == word->text || !(is_quoted ? before[-1] == key_end[-1] : is_one_of(before[-1], "{,")))
        return;
    enum lp_secrecy secrecy = lp_secrecy_of_name(name, (size_t)(name_end - name));
    if (secrecy == LP_NOT_SECRET)
        return;
    const char *value = colon + 1 + strspn(colon + 1, SPACES), *opening = value + strspn(value, "\\");
    const char *end =
        is_one_of(*opening, "'\"") ? closing_escaped_quote(word, opening, (size_t)(opening - value)) : NULL;
    if (end)
        hide_value(word, secrecy, opening + 1, end);
    else if (is_quoted)
        hide_value(word, secrecy, value, value + strspn(value, DIGITS));
}

static void search_json(const struct word *word) {
    for (const char *colon = word->text; (colon = strchr(colon, ':')); colon++)
        search_json_member(word, colon);
}

/* Much else has a colon: a C++ name, a task, a sentence. Returns true for a secret header whose value is to follow. */
static bool search_header(const struct word *word, const char *colon, bool is_header) {
    const char *name = name_before(word, colon), *value = colon + 1 + strspn(colon + 1, " ");
    bool is_first = name == word->text;
    enum lp_secrecy secrecy = lp_secrecy_of_name(name, (size_t)(colon - name));
    if (secrecy == LP_NOT_SECRET || *value == ':' || follows_space(word, name))
        return false;
    const char *option = name_before(word, is_first ? name : name - 1);
    is_header |= secrecy == LP_SECRET_HEADER || strncasecmp(name, "x-", 2) == 0 ||
                 (!is_first && lp_secrecy_of_name(option, (size_t)(name - 1 - option)) == LP_TAKES_HEADER);
    bool is_option = (is_first && *name == '-') || (name == word->text + 1 && name[-1] == '/' && *value != '/');
    bool is_yaml = is_first && colon[1] == ' ' && !strpbrk(value, SPACES);
    bool is_file = !is_first && name[-1] == '/';
    if (!is_option && !is_yaml && (!is_header || is_file))
        return false;
    size_t scheme = scheme_length(value);
    hide_value(word, secrecy, value + (scheme && value[scheme] ? scheme + 1 : 0), value + strcspn(value, "\r\n"));
    return is_header && !*value;
}

/* Returns what search_header() does. */
static bool search_word(const struct word *word, bool is_header) {
    bool awaits_value = false;
    search_urls(word);
    search_json(word);
    for (const char *at = word->text; (at = strpbrk(at, "=:")); at++) {
        if (*at == '=')
            search_assignment(word, at);
        else
            awaits_value = search_header(word, at, is_header);
    }
    return awaits_value;
}

static bool is_separator(char character, bool is_script) {
    return is_one_of(character, is_script ? SPACES OPERATORS : SPACES);
}

/* Takes one word from `at` as a shell would, and returns its end. A quote that is never closed is plain text. Outside a
 * script, quotes work as in most other languages. */
static const char *take_word(const struct word *whole, const char *at, bool is_script, struct word *ret) {
    struct lp_buffer text = {0};
    LP_VECTOR(bool *) flags = {0};
    for (const char *closing = NULL; *at && (closing || !is_separator(*at, is_script)); at++) {
        if (at == closing) {
            closing = NULL;
            if (is_script || !is_one_of(at[1], ",;)"))
                continue;
            at++;
            break;
        }
        if (!closing && is_one_of(*at, "'\"") && (closing = closing_quote(at, *at == '"' || !is_script)))
            continue;
        bool is_literal = closing && *closing == '\'' && is_script;
        if (*at == '\\' && !is_literal && is_one_of(at[1], closing ? "'\"\\" : "'\"\\" SPACES OPERATORS))
            at++;
        lp_buffer_put(&text, at, 1);
        LP_VECTOR_PUSH(&flags, whole->is_secret[at - whole->text]);
    }
    *ret = (struct word){lp_buffer_take_text(&text), flags.items};
    return at;
}

static word_list split(const struct word *whole, bool is_script) {
    word_list words = {0};
    bool starts_command = false;
    for (const char *at = whole->text; *at;) {
        if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (is_separator(*at, is_script)) {
            starts_command |= is_script && is_one_of(*at, ";&|<>\n");
            at++;
        } else {
            struct word word;
            at = take_word(whole, at, is_script, &word);
            word.starts_command = starts_command;
            starts_command = false;
            LP_VECTOR_PUSH(&words, word);
        }
    }
    return words;
}

static void word_list_deinit(word_list *words) {
    LP_VECTOR_EACH (word, words) {
        free(word->text);
        free((void *)word->is_secret);
    }
    LP_VECTOR_DEINIT(words);
}

/* Whether the word after an option is no value for it. A secret may start with a dash too. */
static bool is_no_value(const char *text, enum lp_secrecy secrecy) {
    enum {
        NUMBER_LENGTH_MAX = 5
    };
    size_t length = strcspn(text, "=");
    if (text[0] != '-') {
        bool is_number = !text[strspn(text, DIGITS)] && length <= NUMBER_LENGTH_MAX;
        return secrecy == LP_SECRET_UNLESS_WORD && (is_number || !text[strspn(text, LOWER_CASE "-_")]);
    }
    if (text[1] == '-')
        return length <= 3 || strspn(text, LOWER_CASE DIGITS "-_.") == length;
    return length <= 3 || (secrecy != LP_SECRET && strspn(text, LOWER_CASE "-_") == length);
}

/* What the words so far say of the next one. */
struct context {
    lp_program_set programs;
    enum lp_secrecy next;
    bool follows_set; /* as in npm config set token x */
};

/* Searches for an option of the program's own, and returns what that says of the next word. */
static enum lp_secrecy search_own_option(const struct word *word, struct context *context) {
    const char *text = word->text, *end = text + strlen(text);
    enum lp_secrecy secrecy = lp_secrecy_of_option(context->programs, text, (size_t)(end - text));
    if (secrecy == LP_NOT_SECRET && text[0] == '-' && text[1]) {
        size_t length = text[1] == '-' ? strcspn(text, "=") : 2;
        secrecy = lp_secrecy_of_option(context->programs, text, length);
        hide_value(word, secrecy, text + length + (text[length] == '='), end);
        context->programs = secrecy == LP_SECRET ? 0 : context->programs;
        return LP_NOT_SECRET;
    }
    context->programs = secrecy == LP_SECRET ? 0 : context->programs; /* sshpass -p x ssh -p 22 */
    return secrecy;
}

/* What this word says of the next. `following` is that one, or NULL. */
static enum lp_secrecy secrecy_of_next(const struct word *word, const struct word *following, struct context *context) {
    const char *text = word->text;
    context->programs = lp_program_set_add(context->programs, text);
    enum lp_secrecy secrecy = search_own_option(word, context);
    size_t length = strspn(text, NAME_CHARACTERS);
    bool is_named = *text == '-' || context->follows_set || (following && strcmp(following->text, "=") == 0);
    if (secrecy == LP_NOT_SECRET && is_named && !text[length])
        secrecy = lp_secrecy_of_name(text, length);
    context->follows_set = strcmp(text, "set") == 0;
    if (strcmp(text, "Bearer") == 0)
        return LP_SECRET_IF_RANDOM;
    return secrecy == LP_SECRET_IF_JOINED ? LP_NOT_SECRET : secrecy;
}

static void search_command(const word_list *words, unsigned depth);

static void search_parts(const struct word *word, bool is_script, unsigned depth) {
    word_list parts = split(word, is_script);
    search_command(&parts, depth + 1);
    word_list_deinit(&parts);
}

static void search_command(const word_list *words, unsigned depth) {
    struct context context = {0};
    LP_VECTOR_EACH (word, words) {
        if (word->starts_command)
            context = (struct context){0};
        const char *text = word->text;
        size_t length = strlen(text);
        if (strcmp(text, "=") == 0 || (context.next == LP_SECRET_HEADER && length && scheme_length(text) == length))
            continue;
        bool is_script = context.next == LP_TAKES_SCRIPT && depth < NESTING_MAX;
        if (!is_no_value(text, context.next))
            hide_value(word, context.next, text, text + length);
        bool awaits_value = !is_script && search_word(word, context.next == LP_TAKES_HEADER);
        if (is_script || (strpbrk(text, SPACES) && depth < NESTING_MAX))
            search_parts(word, is_script, depth);
        const struct word *following = word + 1 < words->items + words->count ? word + 1 : NULL;
        context.next = awaits_value ? LP_SECRET_HEADER : secrecy_of_next(word, following, &context);
    }
}

/* `flags` has one for each byte. */
static struct word word_of(const char *text, bool *flags) {
    size_t length = strlen(text);
    struct word word = {lp_strdup(text), (bool **)lp_allocate(length + 1, sizeof(bool *))};
    for (size_t i = 0; i < length; i++)
        word.is_secret[i] = &flags[i];
    return word;
}

/* One mask stands for a whole secret, so that its length is not given away. */
static char *masked(const char *text, const bool *is_secret) {
    struct lp_buffer out = {0};
    bool is_in_secret = false;
    for (size_t i = 0; text[i]; i++) {
        size_t escaped = i + (text[i] == '\\' ? strspn(text + i, "\\") : 0);
        bool is_hidden = is_secret[i] || (is_in_secret && is_secret[escaped]);
        if (!is_hidden)
            lp_buffer_put(&out, text + i, 1);
        else if (!is_in_secret)
            lp_buffer_put_text(&out, LP_MASK);
        is_in_secret = is_hidden;
    }
    return lp_buffer_take_text(&out);
}

/* A flag for each byte of each word, and for its end. The caller frees them. */
static bool *flag_secrets(const char *const *words, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(words[i]) + 1;
    bool *flags = lp_allocate(size + 1, sizeof *flags);
    word_list list = {0};
    for (size_t i = 0, offset = 0; i < count; offset += strlen(words[i++]) + 1)
        LP_VECTOR_PUSH(&list, word_of(words[i], flags + offset));
    search_command(&list, 0);
    word_list_deinit(&list);
    return flags;
}

lp_command_words lp_mask_command(const char *const *words, size_t count) {
    bool *flags = flag_secrets(words, count);
    lp_command_words result = {0};
    for (size_t i = 0, offset = 0; i < count; offset += strlen(words[i++]) + 1)
        LP_VECTOR_PUSH(&result, masked(words[i], flags + offset));
    free(flags);
    return result;
}

lp_command_words lp_command_secrets(const char *const *words, size_t count) {
    bool *flags = flag_secrets(words, count);
    lp_command_words secrets = {0};
    for (size_t i = 0, offset = 0; i < count; offset += strlen(words[i++]) + 1) {
        for (size_t at = 0; words[i][at];) {
            size_t length = 0;
            while (words[i][at + length] && flags[offset + at + length])
                length++;
            if (length > 0)
                LP_VECTOR_PUSH(&secrets, lp_memdup(words[i] + at, length));
            at += LP_MAX(length, 1);
        }
    }
    free(flags);
    return secrets;
}

static bool is_in_identifier(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

char *lp_mask_secrets(const char *text, const lp_command_words *secrets) {
    enum {
        UNMISTAKABLE_LENGTH = 8
    };
    bool *flags = lp_allocate(strlen(text) + 1, sizeof *flags);
    LP_VECTOR_EACH (secret, secrets) {
        size_t length = strlen(*secret);
        for (const char *at = text; (at = strstr(at, *secret)); at++) {
            bool is_within_word = (at > text && is_in_identifier(at[-1])) || is_in_identifier(at[length]);
            if (length >= UNMISTAKABLE_LENGTH || !is_within_word)
                memset(flags + (at - text), true, length * sizeof *flags);
        }
    }
    char *result = masked(text, flags);
    free(flags);
    return result;
}

void lp_command_words_deinit(lp_command_words *words) {
    LP_VECTOR_EACH (word, words)
        free(*word);
    LP_VECTOR_DEINIT(words);
}

char *lp_mask_text(const char *text) {
    bool *flags = lp_allocate(strlen(text) + 1, sizeof *flags);
    struct word whole = word_of(text, flags);
    search_json(&whole);
    search_parts(&whole, false, 0);
    /* The punctuation after a secret is the sentence's, as in "cannot run TOKEN=x: it is not on the PATH". */
    for (size_t i = 1; *text && text[i]; i++)
        if (flags[i - 1] && is_one_of(text[i], ":;,") && text[i + 1] == ' ' && !flags[i + 1])
            flags[i] = false;
    char *result = masked(text, flags);
    free(whole.text);
    free((void *)whole.is_secret);
    free(flags);
    return result;
}

bool lp_text_has_secret(const char *text) {
    char *result = lp_mask_text(text);
    bool has_secret = strcmp(result, text) != 0;
    free(result);
    return has_secret;
}
