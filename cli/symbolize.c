/* `limpet symbolize`: addresses in, inline frames out. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/symbol_options.h"
#include "symbolizer/symbolizer.h"

static const struct lp_syntax SYNTAX = {
    .command = "symbolize",
    .operands = "BINARY [ADDRESS...]",
    .purpose = "Turns addresses into functions, files and lines, innermost first. An address is\n"
               "in hex, as nm and objdump show it. With none, reads one a line from stdin.",
    .examples = "limpet symbolize ./app 0x1a20 1b4f\n"
                "limpet symbolize --debug-dir symbols libfoo.so 0x1a20\n"
                "limpet symbolize --json ./app < addresses.txt",
};

static const char SPACES[] = " \t\r\n";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct job {
    struct lp_symbol_options options;
    bool wants_json;
    const char *path;
    LP_VECTOR(uint64_t) addresses; /* from the command line */
    struct lp_binary *binary;
    struct json_object *answers; /* NULL for text */
    bool has_warned;
};

static const struct lp_option OPTIONS[] = {
    {"json", 0, NULL, "Print one JSON document, once the input has ended", LP_FLAG(struct job, wants_json)},
    {0},
};

static bool parse_address(const char *text, uint64_t *ret) {
    char *end;
    text += strspn(text, SPACES);
    errno = 0;
    *ret = strtoull(text, &end, 16);
    return isxdigit((unsigned char)*text) && errno == 0 && end[strspn(end, SPACES)] == '\0';
}

static struct lp_error *not_an_address(const char *text) {
    return lp_errorf("'%.60s' is not an address; expected up to 16 hex digits, as in 0x1a20", text);
}

static void print_printable(const char *before, const char *text) {
    char *printable = lp_text_printable(text);
    printf("%s%s", before, printable);
    free(printable);
}

static void print_text(uint64_t address, struct lp_symbols symbols) {
    printf("0x%" PRIx64 "\n", address);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct lp_symbol *symbol = &symbols.items[i];
        print_printable("  ", symbol->function);
        if (symbol->file)
            print_printable(" at ", symbol->file);
        if (symbol->file && symbol->line)
            printf(":%" PRIu32, symbol->line);
        puts(i + 1 < symbols.count ? " (inlined)" : "");
    }
}

static void add_json(struct json_object *answers, uint64_t address, struct lp_symbols symbols) {
    char hex[sizeof "0x" + 16];
    snprintf(hex, sizeof hex, "0x%" PRIx64, address);
    struct json_object *answer = lp_json_append_object(answers);
    lp_json_set_text(answer, "address", hex);
    struct json_object *frames = lp_json_add_array(answer, "frames");
    for (size_t i = 0; i < symbols.count; i++) {
        const struct lp_symbol *symbol = &symbols.items[i];
        struct json_object *frame = lp_json_append_object(frames);
        lp_json_set_text(frame, "function", symbol->function);
        lp_json_set_text(frame, "file", symbol->file);
        json_object_object_add(frame, "line", symbol->line ? lp_allocated(json_object_new_int64(symbol->line)) : NULL);
        json_object_object_add(frame, "inlined", lp_allocated(json_object_new_boolean(i + 1 < symbols.count)));
    }
}

static void answer(struct job *job, uint64_t address) {
    struct lp_symbols symbols = lp_binary_symbolize(job->binary, address);
    const char *trouble = lp_binary_trouble(job->binary);
    if (trouble && !job->has_warned) {
        lp_warn("%s", trouble);
        job->has_warned = true;
    }
    if (job->answers)
        add_json(job->answers, address, symbols);
    else
        print_text(address, symbols);
}

static struct lp_error *answer_line(struct job *job, char *line, size_t length) {
    if (strlen(line) != length)
        return lp_errorf("this is not plain text; give hex addresses in ASCII or UTF-8, one a line");
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    if (line[strspn(line, SPACES)] == '\0')
        return NULL;
    uint64_t address;
    if (!parse_address(line, &address)) {
        line[strcspn(line, "\r\n")] = '\0';
        return not_an_address(line);
    }
    answer(job, address);
    return NULL;
}

/* Each answer is flushed, since another program may wait for it before it asks again. */
static struct lp_error *answer_stdin(struct job *job) {
    char *line = NULL;
    size_t capacity = 0, number = 0;
    struct lp_error *cause = NULL;
    for (ssize_t length; !cause && fflush(stdout) == 0 && (length = getline(&line, &capacity, stdin)) >= 0; number++)
        cause = answer_line(job, line, (size_t)length);
    struct lp_error *error = cause           ? lp_errorf("line %zu of stdin: %s", number, cause->message)
                             : ferror(stdin) ? lp_errorf("cannot read stdin: %s", strerror(errno))
                                             : NULL;
    lp_error_destroy(cause);
    free(line);
    return error;
}

static struct lp_error *answer_all(struct job *job) {
    struct json_object *document = NULL;
    if (job->wants_json) {
        document = lp_allocated(json_object_new_object());
        lp_json_set_count(document, "schema", 1);
        lp_json_set_text(document, "binary", job->path);
        job->answers = lp_json_add_array(document, "addresses");
    }
    LP_VECTOR_EACH (address, &job->addresses)
        answer(job, *address);
    struct lp_error *error = job->addresses.count == 0 ? answer_stdin(job) : NULL;
    if (document && !error)
        lp_json_print(document, stdout);
    else
        json_object_put(document);
    return error;
}

static struct lp_error *run(struct job *job) {
    int fd = open(job->path, O_RDONLY | O_NONBLOCK); /* a FIFO must not make us wait */
    if (fd < 0)
        return lp_errorf("cannot open %s: %s; give the path of an executable or a shared library that you can read",
                         job->path, strerror(errno));
    struct lp_error *error = lp_binary_create(fd, job->path, &job->options, &job->binary);
    close(fd);
    return error ? error : answer_all(job);
}

static struct lp_error *take_operands(struct job *job, char **operands) {
    job->path = *operands;
    if (!job->path)
        return lp_errorf("which binary? Name one, as in 'limpet symbolize ./app 0x1a20'");
    for (uint64_t address; *++operands;) {
        if (!parse_address(*operands, &address))
            return not_an_address(*operands);
        LP_VECTOR_PUSH(&job->addresses, address);
    }
    return NULL;
}

int lp_command_symbolize(char **argv) {
    struct job job = {0};
    const struct lp_option_group groups[] = {{OPTIONS, &job}, {lp_symbol_option_table, &job.options}, {0}};
    struct lp_arguments arguments;
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, groups, argv);
    if (!error && !arguments.helped)
        error = take_operands(&job, arguments.operands.items);
    int status =
        error || arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error) : lp_exit_with(LP_EXIT_FAILURE, run(&job));
    lp_binary_destroy(job.binary);
    LP_VECTOR_DEINIT(&job.addresses);
    LP_VECTOR_DEINIT(&job.options.debug_dirs);
    lp_arguments_deinit(&arguments);
    return status;
}
