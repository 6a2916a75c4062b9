// How a func's points are laid out, as the storage directives ask.
#pragma once

#include "ir/directive.hpp"
#include "support/diagnostics.hpp"

#include <map>

namespace hlsc {

/// A dimension of a buffer: one of the func's, or a part that `split_storage` made of one.
struct StorageAxis {
    struct Cut {
        int64_t by;
        bool keeps_outer;
    };

    std::string name;
    size_t dimension;
    std::vector<Cut> cuts;
    int64_t multiple = 1; ///< its extent is padded to one of this
};

struct Storage {
    std::vector<StorageAxis> axes;            ///< innermost first
    std::map<size_t, const Directive*> folds; ///< by dimension
    const Directive* store_in = nullptr;      ///< or the `stage` that made the func
    const Directive *skew = nullptr, *multibuffer = nullptr, *texture = nullptr;
    std::map<size_t, int64_t> strides; ///< of a parameter, by dimension
    int64_t alignment = 0;             ///< of a parameter, in bytes
};

Storage plain_storage(const Func& func);

/// `parameter` is the one that the func is, or null.
void apply_storage_directive(const Directive& directive, const Func& func, const Parameter* parameter, Storage& storage,
                             Diagnostics& diagnostics);

} // namespace hlsc
