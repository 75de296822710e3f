/* Doubles of Direct3D's objects, which count references and handles. Each answers only to the
 * interfaces that it is given, and each interface has a pointer of its own, as COM allows. */
#ifndef COM_H
#define COM_H

#define COBJMACROS
#include <d3d10_1.h>
#include <d3d11_4.h>
#include <d3d12.h>
#include <dxgi1_2.h>
#include <stdbool.h>

typedef enum { BUFFER, TEXTURE, VOLUME, HEAP, FENCE, DEVICE, ADAPTER } com_kind;

typedef struct com_object com_object;

typedef struct {
    const void *table;
    const IID *id;
    com_object *object;
} com_face;

struct com_object {
    int version; /* 10, 11 or 12 */
    com_kind kind;
    UINT flags; /* its miscellaneous, heap or fence flags */
    DXGI_FORMAT format;
    UINT layers;          /* beyond the first */
    const IID *without;   /* an interface that an older runtime would lack */
    HRESULT handle_error; /* what asking for its handle gives */
    int nt_handles;       /* that it has made */
    com_object *parent;   /* its device, or a device's adapter */
    com_face faces[8];
};

/* Buffers have 1000 bytes. Textures are 16 by 4 render targets of 3 levels. Direct3D 12 rounds
 * both up to 64 KiB, which is also a heap's size. */
enum { COM_BUFFER_BYTES = 1000, COM_PAGE = 65536 };

extern int com_references; /* beyond each object's first */
extern HRESULT com_adapter_error;
extern const IID com_fence1_id;

/* Gives the object a device on the adapter whose LUID's bytes are all `luid_byte`. */
void *com_create(com_object description, int luid_byte);
com_object *com_object_of(void *face);
int com_open_handles(void);

#endif
