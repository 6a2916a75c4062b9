/* Halide's own runtime functions, on buffers whose device memory is ours. scripts/check-runtime links this with both.
 */
#include <hls/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                                              \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), exit(1)))

typedef const hls_device_interface_t* Interface;
typedef int OnBuffer(void*, hls_buffer_t*);
typedef int WithInterface(void*, hls_buffer_t*, Interface);
OnBuffer halide_copy_to_host, halide_device_free, halide_device_sync, halide_device_and_host_free,
    halide_device_release_crop, halide_device_detach_native;
WithInterface halide_copy_to_device, halide_device_malloc, halide_device_and_host_malloc;
int halide_buffer_copy(void*, hls_buffer_t*, Interface, hls_buffer_t*);
int halide_device_crop(void*, const hls_buffer_t*, hls_buffer_t*);
int halide_device_slice(void*, const hls_buffer_t*, int, int, hls_buffer_t*);
int halide_device_wrap_native(void*, hls_buffer_t*, uint64_t, Interface);
void halide_device_release(void*, Interface);

int main(void) {
    const hls_type_t u8 = {hls_type_uint, 8, 1};
    Interface cuda = hls_cuda_device_interface();
    char letters[] = "abcdef", got[7] = "";
    hls_dimension_t rows[] = {{0, 3, 1, 0}, {0, 2, 3, 0}}, columns[] = {{0, 3, 2, 0}, {0, 2, 1, 0}};
    hls_buffer_t src = hls_buffer_wrap(letters, u8, 2, rows), dst = hls_buffer_wrap(got, u8, 2, columns);
    src.flags = hls_host_dirty;
    EXPECT(halide_copy_to_device(NULL, &src, cuda) == 0 && src.device && src.flags == 0);
    EXPECT(halide_device_malloc(NULL, &dst, cuda) == 0 && dst.device);
    EXPECT(halide_buffer_copy(NULL, &src, cuda, &dst) == 0 && dst.flags == hls_device_dirty);
    EXPECT(halide_device_sync(NULL, &dst) == 0 && got[0] == 0);
    EXPECT(halide_copy_to_host(NULL, &dst) == 0 && strcmp(got, "adbecf") == 0);

    hls_dimension_t corner[] = {{1, 2, 1, 0}, {1, 1, 3, 0}};
    hls_buffer_t crop = hls_buffer_wrap(NULL, u8, 2, corner), row = hls_buffer_wrap(NULL, u8, 1, rows);
    EXPECT(halide_device_crop(NULL, &src, &crop) == 0 && crop.device == src.device + 4);
    EXPECT(halide_device_slice(NULL, &src, 1, 1, &row) == 0 && row.device == src.device + 3);
    hls_buffer_t line = hls_buffer_wrap(got, u8, 1, rows);
    EXPECT(halide_buffer_copy(NULL, &row, NULL, &line) == 0 && strcmp(got, "defecf") == 0);
    EXPECT(halide_device_release_crop(NULL, &crop) == 0 && halide_device_release_crop(NULL, &row) == 0 && !row.device);
    EXPECT(halide_device_wrap_native(NULL, &row, src.device, cuda) == 0 && row.device == src.device);
    EXPECT(halide_device_detach_native(NULL, &row) == 0 && !row.device);

    EXPECT(halide_device_and_host_malloc(NULL, &row, cuda) == 0 && row.host && row.device);
    EXPECT(halide_device_and_host_free(NULL, &row) == 0 && !row.host && !row.device);
    EXPECT(halide_device_free(NULL, &src) == 0 && halide_device_free(NULL, &dst) == 0 && !src.device);
    halide_device_release(NULL, cuda);
    return 0;
}
