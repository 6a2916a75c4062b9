/* Each load and store of the algorithms that were compiled with `-trace`. C99 and C++. */
#ifndef HLS_TRACE_H
#define HLS_TRACE_H

#include <hls/metadata.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hls_trace_kind_t { hls_trace_load = 0, hls_trace_store = 1 } hls_trace_kind_t;

typedef struct hls_trace_event_t {
    const char* algorithm;
    const char* func; /* or input; an element of a tuple is `func[i]` */
    int32_t kind;     /* an hls_trace_kind_t */
    hls_type_t type;
    int32_t rank;
    const int32_t* coordinates; /* the func's own, however it is stored */
    const void* value;          /* of that type */
} hls_trace_event_t;

typedef void (*hls_trace_t)(void* user, const hls_trace_event_t* event);

/* Sets the function that hears of each event, or none. It is called on the threads that do the work, but never by two
 * at once. The event lasts until it returns. It must not call this function or a traced algorithm. */
void hls_set_trace(hls_trace_t listener, void* user);

#ifdef __cplusplus
}
#endif

#endif
