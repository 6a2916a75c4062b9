// The profiler. Each thread that is at work writes down its row, and a thread of the profiler's own reads those at
// short intervals. So a change of func costs one store, however often it happens.
#include "core/float_mode.hpp"
#include "cuda/driver.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>
#include <span>
#include <utility>

using namespace hlsrt;

namespace {

constexpr timespec interval{0, 200'000};
constexpr int32_t waiting = -1;

struct Row {
    const char* name;
    uint64_t local_bytes;
    double seconds, thread_seconds;
    uint64_t allocations, peak_bytes;
    int64_t bytes;
};

/// It has copies of the names, and so outlives an object that is unloaded.
struct Record {
    Record* next;
    const char* algorithm;
    std::span<Row> rows;
    hls_func_profile_t* shown; ///< room for a visitor's view of the rows
    uint64_t calls, samples, peak_bytes;
    int64_t bytes;
    double seconds;
    int busy_threads; ///< in the sample being taken
};

/// A body or a task in progress.
struct Activity {
    explicit Activity(Record& record, int32_t row);
    ~Activity();
    Activity(const Activity&) = delete;

    /// Generated code writes it with plain stores.
    int32_t row() { return std::atomic_ref(position).load(std::memory_order_relaxed); }
    void move_to(int32_t row) { std::atomic_ref(position).store(row, std::memory_order_relaxed); }

    Record& record;
    int32_t position;
    Activity* outer; ///< on this thread
    Activity* next;
};

struct Profiler {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
    Record* records;
    Activity* activities;
    pthread_t sampler;
    bool has_sampler, is_stopping;
};

constinit Profiler profiler{};
thread_local Activity* current;

Activity::Activity(Record& record, int32_t row) : record(record), position(row), outer(std::exchange(current, this)) {
    const Lock lock(profiler.mutex);
    next = std::exchange(profiler.activities, this);
    if (!next) pthread_cond_signal(&profiler.has_work);
}

Activity::~Activity() {
    current = outer;
    const Lock lock(profiler.mutex);
    Activity** link = &profiler.activities;
    while (*link != this) link = &(*link)->next;
    *link = next;
}

double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

/// An algorithm's busy threads share the time between them.
void take_sample(double seconds) {
    for (Activity* at = profiler.activities; at; at = at->next) at->record.busy_threads = 0;
    for (Activity* at = profiler.activities; at; at = at->next) {
        if (at->row() != waiting && at->record.busy_threads++ == 0) ++at->record.samples;
    }
    for (Activity* at = profiler.activities; at; at = at->next) {
        const int32_t row = at->row();
        if (row == waiting) continue;
        at->record.rows[row].seconds += seconds / std::max(at->record.busy_threads, 1);
        at->record.rows[row].thread_seconds += seconds;
    }
}

void* sample(void* /*unused*/) {
    for (;;) {
        const double start = now();
        nanosleep(&interval, nullptr);
        const Lock lock(profiler.mutex);
        take_sample(now() - start);
        while (!profiler.activities && !profiler.is_stopping) pthread_cond_wait(&profiler.has_work, &profiler.mutex);
        if (profiler.is_stopping) return nullptr;
    }
}

/// If the system refuses the thread, the profile has no samples.
void start_sampler() {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    profiler.has_sampler = pthread_create(&profiler.sampler, nullptr, sample, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
}

/// Null if there is no memory.
Record* record_for(const char* algorithm, std::span<const hls_profile_row_t> rows) {
    const Lock lock(profiler.mutex);
    if (!profiler.has_sampler) start_sampler();
    const auto is_same = [](const Row& row, const hls_profile_row_t& other) {
        return strcmp(row.name, other.name) == 0;
    };
    Record** link = &profiler.records;
    for (; *link; link = &(*link)->next) {
        if (strcmp((*link)->algorithm, algorithm) == 0 && std::ranges::equal((*link)->rows, rows, is_same))
            return *link;
    }
    size_t bytes = sizeof(Record) + strlen(algorithm) + 1;
    for (const hls_profile_row_t& row : rows) bytes += sizeof(Row) + sizeof(hls_func_profile_t) + strlen(row.name) + 1;
    auto* record = static_cast<Record*>(calloc(1, bytes));
    if (!record) return nullptr;
    record->rows = {reinterpret_cast<Row*>(record + 1), rows.size()};
    record->shown = reinterpret_cast<hls_func_profile_t*>(record->rows.data() + rows.size());
    char* text = reinterpret_cast<char*>(record->shown + rows.size());
    const auto keep = [&](const char* name) { return std::exchange(text, stpcpy(text, name) + 1); };
    record->algorithm = keep(algorithm);
    for (size_t i = 0; i < rows.size(); ++i) record->rows[i] = {keep(rows[i].name), rows[i].local_bytes};
    return *link = record;
}

[[gnu::constructor]] void start() {
    pthread_atfork(nullptr, nullptr, [] { new (&profiler) Profiler{}; });
}

[[gnu::destructor]] void stop() {
    {
        const Lock lock(profiler.mutex);
        if (!profiler.has_sampler || profiler.activities) return;
        profiler.is_stopping = true;
        pthread_cond_signal(&profiler.has_work);
    }
    pthread_join(profiler.sampler, nullptr);
}

} // namespace

int hls_profile_run(hls_call_t* call, const hls_profile_rows_t* rows, int (*body)(hls_call_t*, void**),
                    void** arguments) {
    const FloatMode mode; // the clock rounds, even if the body does not
    Record* record = record_for(call->name, {rows->rows, size_t(rows->count)});
    if (!record) return call->fail(hls_error_out_of_memory, "there is no memory for the profile");
    const double start = now();
    const Activity activity(*record, 0);
    const int result = body(call, arguments);
    const Lock lock(profiler.mutex);
    record->seconds += now() - start;
    ++record->calls;
    return result;
}

int hls_profile_parallel_for(hls_call_t* call, hls_task_t task, int64_t count, void* closure) {
    struct Work {
        Record& record;
        int32_t row;
        hls_task_t task;
        void* closure;
    } work{current->record, current->row(), task, closure};
    const auto run = [](hls_call_t* own_call, int64_t index, void* pointer) {
        const Work& given = *static_cast<Work*>(pointer);
        const Activity activity(given.record, given.row);
        return given.task(own_call, index, given.closure);
    };
    current->move_to(waiting);
    const int result = hls_parallel_for(call, run, count, &work);
    current->move_to(work.row);
    return result;
}

int32_t* hls_profile_position(hls_call_t* /*call*/) { return &current->position; }

void hls_profile_memory(hls_call_t* /*call*/, int32_t row, int64_t bytes) {
    const Lock lock(profiler.mutex);
    Record& record = current->record;
    Row& own = record.rows[row];
    own.allocations += bytes > 0;
    own.peak_bytes = std::max<uint64_t>(own.peak_bytes, own.bytes += bytes);
    record.peak_bytes = std::max<uint64_t>(record.peak_bytes, record.bytes += bytes);
}

int hls_profile_wait(hls_call_t* call) { return cuda::synchronize(*call); }

void hls_profile_visit(void (*visit)(void* user, const hls_profile_t* profile), void* user) {
    const Lock lock(profiler.mutex);
    for (const Record* record = profiler.records; record; record = record->next) {
        if (record->calls == 0) continue;
        double sampled = 0;
        for (const Row& row : record->rows) sampled += row.seconds;
        std::ranges::transform(record->rows, record->shown, [&](const Row& row) {
            const bool was_seen = row.seconds > 0;
            return hls_func_profile_t{row.name,
                                      was_seen ? record->seconds * row.seconds / sampled : 0,
                                      was_seen ? row.thread_seconds / row.seconds : 0,
                                      row.allocations,
                                      row.peak_bytes,
                                      row.local_bytes};
        });
        const hls_profile_t profile{record->algorithm, record->calls,      record->seconds,
                                    record->samples,   record->peak_bytes, int32_t(record->rows.size()),
                                    record->shown};
        visit(user, &profile);
    }
}

void hls_profile_reset() {
    const Lock lock(profiler.mutex);
    for (Record* record = profiler.records; record; record = record->next) {
        record->calls = record->samples = record->peak_bytes = 0;
        record->seconds = 0;
        for (Row& row : record->rows) row = {.name = row.name, .local_bytes = row.local_bytes, .bytes = row.bytes};
    }
}
