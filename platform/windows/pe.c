#include "platform/windows/pe.h"

#include <string.h>

const void *lp_pe_directory(const struct lp_pe *pe, unsigned index, uint32_t *size) {
    const IMAGE_OPTIONAL_HEADER64 *header = &pe->headers->OptionalHeader;
    const IMAGE_DATA_DIRECTORY *entry = &header->DataDirectory[index];
    bool is_listed = index < header->NumberOfRvaAndSizes && entry->VirtualAddress && entry->Size;
    const void *table = is_listed ? pe->bytes_at(pe, entry->VirtualAddress, entry->Size) : NULL;
    *size = table ? entry->Size : 0;
    return table;
}

const char *lp_pe_text(const struct lp_pe *pe, uint32_t address) {
    for (uint32_t size = 1;; size++) {
        const char *text = pe->bytes_at(pe, address, size);
        if (!text || !text[size - 1])
            return text;
    }
}

const struct lp_pdb_link *lp_pe_pdb_link(const struct lp_pe *pe) {
    uint32_t size;
    const IMAGE_DEBUG_DIRECTORY *entries = lp_pe_directory(pe, IMAGE_DIRECTORY_ENTRY_DEBUG, &size);
    for (size_t i = 0; i < size / sizeof *entries; i++) {
        uint32_t address = entries[i].AddressOfRawData;
        const struct lp_pdb_link *link =
            entries[i].Type == IMAGE_DEBUG_TYPE_CODEVIEW ? pe->bytes_at(pe, address, sizeof *link + 1) : NULL;
        if (link && memcmp(link->signature, "RSDS", sizeof link->signature) == 0 &&
            lp_pe_text(pe, address + sizeof *link))
            return link;
    }
    return NULL;
}

/* A reproducible build has no time, so the checksum is part of it. */
size_t lp_pe_build_id(const struct lp_pe *pe, uint8_t ret[LP_PE_ID_SIZE_MAX]) {
    const struct lp_pdb_link *link = lp_pe_pdb_link(pe);
    const uint32_t stamp[] = {pe->headers->FileHeader.TimeDateStamp, pe->headers->OptionalHeader.SizeOfImage,
                              pe->headers->OptionalHeader.CheckSum};
    size_t size = link ? sizeof link->guid + sizeof link->age : sizeof stamp;
    memcpy(ret, link ? (const void *)&link->guid : stamp, size);
    return size;
}

bool lp_pe_export(const struct lp_pe *pe, uint32_t index, const char **name, uint32_t *address) {
    uint32_t size;
    const IMAGE_EXPORT_DIRECTORY *exports = lp_pe_directory(pe, IMAGE_DIRECTORY_ENTRY_EXPORT, &size);
    if (size < sizeof *exports || index >= exports->NumberOfNames)
        return false;
    const uint32_t *text = pe->bytes_at(pe, exports->AddressOfNames + index * 4, 4);
    const uint16_t *ordinal = pe->bytes_at(pe, exports->AddressOfNameOrdinals + index * 2, 2);
    const uint32_t *target = ordinal ? pe->bytes_at(pe, exports->AddressOfFunctions + *ordinal * 4U, 4) : NULL;
    if (!text || !target)
        return false;
    uint32_t table = pe->headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress;
    *address = *target;
    *name = *address - table < size ? NULL : lp_pe_text(pe, *text);
    return true;
}
