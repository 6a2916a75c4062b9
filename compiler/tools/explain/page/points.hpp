// The points of funcs that a replay has met: their values, and the storage that holds them.
//
// A value belongs to the point and not to its place in memory. So a replay needs no model of registers, shuffles or
// barriers, and follows storage only to tell when a point is lost.
#pragma once

#include "interpret/entry.hpp"
#include "lower/stmt.hpp"

namespace hlsc::page {

/// Points are numbered as they are met.
using PointId = uint32_t;
/// Coordinates, in a form that can be hashed.
using Key = std::u32string;

class Points {
public:
    /// An input with no elements gets made-up ones.
    Points(const Pipeline& pipeline, const Arguments& arguments);

    PointId find(FuncId func, Point point);
    /// Zero until it is set, unless it is an input's.
    Value& value(PointId point, size_t element) { return values_[records_[point].first_value + element]; }
    /// Each point's func, followed by its coordinates.
    const std::vector<int32_t>& table() const { return table_; }

    /// Puts the point in a buffer, in place of whatever was there.
    void keep(PointId point, BufferId buffer, const Key& slot);
    std::optional<PointId> kept_at(BufferId buffer, const Key& slot);
    void free(BufferId buffer);
    /// Those that no buffer holds any more, since this was last asked.
    std::vector<PointId> take_lost() { return std::exchange(lost_, {}); }

private:
    struct Record {
        size_t first_value;
        int copies = 0;
    };

    void release(PointId point);

    const Pipeline& pipeline_;
    std::map<FuncId, const Array*> inputs_;
    std::unordered_map<Key, PointId> ids_;
    std::vector<Record> records_;
    std::vector<Value> values_;
    std::vector<int32_t> table_;
    std::map<BufferId, std::map<Key, PointId>> buffers_;
    std::vector<PointId> lost_;
};

} // namespace hlsc::page
