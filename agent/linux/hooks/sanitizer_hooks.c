/* AddressSanitizer's shared runtime refuses to run unless it is the first library, so it is not shown the agent. */
#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"

typedef int object_visitor(struct dl_phdr_info *object, size_t size, void *context);

struct filter {
    object_visitor *visit;
    void *context;
};

static int skip_agent(struct dl_phdr_info *object, size_t size, void *context) {
    const struct filter *filter = context;
    return object->dlpi_addr == lp_own_object()->l_addr ? 0 : filter->visit(object, size, filter->context);
}

static LP_OUT_OF_LINE bool is_sanitizer_code(uintptr_t pc) {
    struct lp_module module;
    return lp_module_at(pc, &module) && module.object == lp_next.sanitizer;
}

static LP_OUT_OF_LINE int iterate_without_agent(object_visitor *visit, void *context) {
    return lp_next.dl_iterate_phdr(skip_agent, &(struct filter){visit, context});
}

/* The real one looks at its caller's address, so this ends in a tail call. */
LP_EXPORT int dl_iterate_phdr(object_visitor *visit, void *context) {
    __typeof__(dl_iterate_phdr) *next = LP_NEXT(dl_iterate_phdr);
    if (lp_next.sanitizer && is_sanitizer_code((uintptr_t)visit))
        return iterate_without_agent(visit, context);
    return next(visit, context);
}
