#include "symbolizer/windows/pdb.h"

#include <dbghelp.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/windows/system.h"
#include "symbolizer/windows/pdb_identity.h"

enum {
    BASE = 0x10000000, /* where DbgHelp is told that the binary lies */
    TAG_FUNCTION = 5
};

/* These are newer than mingw's import library, and than some DbgHelps. */
static struct {
    DWORD(WINAPI *count)(HANDLE, DWORD64);
    BOOL(WINAPI *query)(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD *, DWORD *);
    BOOL(WINAPI *symbol)(HANDLE, DWORD64, ULONG, DWORD64 *, SYMBOL_INFOW *);
    BOOL(WINAPI *line)(HANDLE, DWORD64, ULONG, DWORD64, DWORD *, IMAGEHLP_LINEW64 *);
} inlining;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Its address serves DbgHelp as the handle of a process. */
struct lp_pdb {
    LP_VECTOR(struct lp_symbol) answer;
};

union named_symbol {
    SYMBOL_INFOW info;
    char room[sizeof(SYMBOL_INFOW) + MAX_SYM_NAME * sizeof(wchar_t)];
};

static void set_up(void) {
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS | SYMOPT_FAIL_CRITICAL_ERRORS |
                  SYMOPT_NO_PROMPTS | SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_IGNORE_CVREC);
    HMODULE library = GetModuleHandleW(L"dbghelp.dll");
    inlining.count = (void *)GetProcAddress(library, "SymAddrIncludeInlineTrace");
    inlining.query = (void *)GetProcAddress(library, "SymQueryInlineTrace");
    inlining.symbol = (void *)GetProcAddress(library, "SymFromInlineContextW");
    inlining.line = (void *)GetProcAddress(library, "SymGetLineFromInlineContextW");
}

static bool load(struct lp_pdb *pdb, const struct lp_pe_file *file, const char *folder) {
    wchar_t *wide_folder = lp_widen(folder), *wide_path = lp_widen(file->path);
    IMAGEHLP_MODULEW64 module = {sizeof module};
    pthread_mutex_lock(&lock);
    set_up();
    bool is_loaded = SymInitializeW(pdb, wide_folder, FALSE) &&
                     SymLoadModuleExW(pdb, lp_handle_of(file->fd), wide_path, NULL, BASE,
                                      file->headers.OptionalHeader.SizeOfImage, NULL, 0) &&
                     SymGetModuleInfoW64(pdb, BASE, &module) && module.SymType == SymPdb;
    pthread_mutex_unlock(&lock);
    free(wide_path);
    free(wide_folder);
    return is_loaded;
}

struct lp_pdb *lp_pdb_create(const struct lp_pe_file *file, const struct lp_symbol_options *options,
                             struct lp_trouble *trouble) {
    char *folder = lp_find_pdb_folder(file, options, trouble);
    struct lp_pdb *pdb = folder ? LP_NEW(struct lp_pdb) : NULL;
    if (pdb && !load(pdb, file, folder)) {
        lp_trouble_note(trouble, "DbgHelp cannot read the PDB of %s in %s, so it was not used", file->path, folder);
        lp_pdb_destroy(pdb);
        pdb = NULL;
    }
    free(folder);
    return pdb;
}

static void forget_answer(struct lp_pdb *pdb) {
    LP_VECTOR_EACH (symbol, &pdb->answer) {
        free((char *)symbol->function);
        free((char *)symbol->file);
    }
    pdb->answer.count = 0;
}

void lp_pdb_destroy(struct lp_pdb *pdb) {
    if (!pdb)
        return;
    pthread_mutex_lock(&lock);
    SymCleanup(pdb);
    pthread_mutex_unlock(&lock);
    forget_answer(pdb);
    LP_VECTOR_DEINIT(&pdb->answer);
    free(pdb);
}

/* `line` is NULL if it is unknown. */
static void add_answer(struct lp_pdb *pdb, const SYMBOL_INFOW *symbol, const IMAGEHLP_LINEW64 *line) {
    LP_VECTOR_PUSH(&pdb->answer, {lp_narrow(symbol->Name), line ? lp_tidy_path(lp_narrow(line->FileName)) : NULL,
                                  line ? line->LineNumber : 0});
}

static SYMBOL_INFOW *blank(union named_symbol *symbol) {
    symbol->info = (SYMBOL_INFOW){sizeof symbol->info, .MaxNameLen = MAX_SYM_NAME};
    return &symbol->info;
}

/* The contexts of a function's inlined calls count up from the innermost. */
static void add_inlined(struct lp_pdb *pdb, DWORD64 at) {
    DWORD count = inlining.count && inlining.query && inlining.symbol && inlining.line ? inlining.count(pdb, at) : 0;
    DWORD context;
    if (count == 0 || !inlining.query(pdb, at, 0, at, at, &context, &(DWORD){0}))
        return;
    for (union named_symbol symbol; count-- > 0 && inlining.symbol(pdb, at, context, NULL, blank(&symbol)); context++) {
        IMAGEHLP_LINEW64 line = {sizeof line};
        add_answer(pdb, &symbol.info, inlining.line(pdb, at, context, 0, &(DWORD){0}, &line) ? &line : NULL);
    }
}

struct lp_symbols lp_pdb_symbolize(struct lp_pdb *pdb, uint64_t address) {
    forget_answer(pdb);
    union named_symbol symbol;
    DWORD64 at = BASE + address, offset = 0;
    IMAGEHLP_LINEW64 line = {sizeof line};
    pthread_mutex_lock(&lock);
    /* It gives the nearest symbol, however far off that ends. */
    if (SymFromAddrW(pdb, at, &offset, blank(&symbol)) && (offset == 0 || offset < symbol.info.Size)) {
        add_inlined(pdb, at);
        bool has_line = symbol.info.Tag == TAG_FUNCTION && SymGetLineFromAddrW64(pdb, at, &(DWORD){0}, &line);
        add_answer(pdb, &symbol.info, has_line ? &line : NULL);
    }
    pthread_mutex_unlock(&lock);
    return (struct lp_symbols){pdb->answer.items, pdb->answer.count, {(uint32_t)offset, symbol.info.Size}};
}

static BOOL CALLBACK add_function(SYMBOL_INFOW *symbol, ULONG size, void *symbols) {
    if (symbol->Tag == TAG_FUNCTION && size > 0)
        lp_pe_symbols_add(symbols, lp_narrow(symbol->Name), symbol->Address - BASE, size);
    return TRUE;
}

void lp_pdb_list_functions(const struct lp_pdb *pdb, struct lp_pe_symbols *symbols) {
    pthread_mutex_lock(&lock);
    symbols->has_all_names |= SymEnumSymbolsW((HANDLE)pdb, BASE, L"*", add_function, symbols);
    pthread_mutex_unlock(&lock);
}
