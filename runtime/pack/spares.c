#include "spares.h"

#include <stdlib.h>

enum { MOST_SPARE_BYTES = 32 << 20 };

/* Newest first. A spare is unlinked before it is freed, so a fork always finds a whole list. */
typedef struct kiln_spare {
    struct kiln_spare *next;
    uint32_t member;
    uint8_t *bytes;
    size_t size;
} spare;

static void free_list(spare *list) {
    while (list) {
        spare *next = list->next;
        free(list->bytes);
        free(list);
        list = next;
    }
}

static spare *unlink_member(kiln_view *view, uint32_t member) {
    spare **place = &view->spares;
    while (*place && (*place)->member != member)
        place = &(*place)->next;
    spare *found = *place;
    if (found) {
        *place = found->next;
        found->next = NULL;
    }
    return found;
}

static spare *unlink_excess(kiln_view *view) {
    spare **place = &view->spares;
    for (size_t total = 0; *place && (total += (*place)->size) <= MOST_SPARE_BYTES;)
        place = &(*place)->next;
    spare *excess = *place;
    *place = NULL;
    return excess;
}

void kiln_spares_keep(kiln_view *view, uint32_t member, uint8_t *bytes, size_t size) {
    spare *added = size <= MOST_SPARE_BYTES ? malloc(sizeof *added) : NULL;
    if (!added) {
        free(bytes);
        return;
    }
    kiln_lock_acquire(&view->lock);
    spare *replaced = unlink_member(view, member);
    *added = (spare){.next = view->spares, .member = member, .bytes = bytes, .size = size};
    view->spares = added;
    spare *excess = unlink_excess(view);
    kiln_lock_release(&view->lock);
    free_list(replaced);
    free_list(excess);
}

bool kiln_spares_take(kiln_view *view, uint32_t member, void *out) {
    kiln_lock_acquire(&view->lock);
    spare *found = unlink_member(view, member);
    kiln_lock_release(&view->lock);
    if (!found)
        return false;
    memcpy(out, found->bytes, found->size);
    free_list(found);
    return true;
}

void kiln_spares_drop_all(kiln_view *view) {
    free_list(view->spares);
    view->spares = NULL;
}
