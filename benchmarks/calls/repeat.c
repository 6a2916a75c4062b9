/* Calls a pipeline many times, since one call from Python costs more than the pipeline does. */
int repeat(int (*pipeline)(void* src, void* dst), void* src, void* dst, int count) {
    int status = 0;
    while (count-- > 0 && status == 0) status = pipeline(src, dst);
    return status;
}
