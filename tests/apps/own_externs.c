/* An application that defines the externs of own_externs.hls. */
#include "own_externs.h"

#include <stdio.h>

int8_t table(int8_t v, bool odd, uint16_t weight) { return (int8_t)(odd ? v / 2 : weight / 1000); }
bool is_bright(double v) { return v > 50; }
uint64_t answer(void) { return 4200; }
/* Not a square root, so that it shows if the compiler assumed libm's. */
float sqrtf(float v) { return v + 1; }

int main(void) {
    enum { count = 37 };
    int8_t values[count];
    int32_t results[count];
    float result = 0;
    hls_dimension_t row = {0, count, 1, 0};
    hls_buffer_t src = hls_buffer_wrap(values, (hls_type_t){hls_type_int, 8, 1}, 1, &row);
    hls_buffer_t dst = hls_buffer_wrap(results, (hls_type_t){hls_type_int, 32, 1}, 1, &row);
    hls_buffer_t root = hls_buffer_wrap(&result, (hls_type_t){hls_type_float, 32, 1}, 0, NULL);
    for (int x = 0; x < count; x++) values[x] = (int8_t)(7 * x - 128);

    int failures = graded(&src, &dst, &root) != 0 || result != 17;
    for (int x = 0; x < count; x++) {
        const int want = (x % 2 ? values[x] / 2 : 65) + (x < 16 ? x * x : 225) + (values[x] > 50 ? 4200 : 0);
        failures += results[x] != want;
    }
    if (failures) fprintf(stderr, "%d wrong results; root is %g\n", failures, result);
    return failures != 0;
}
