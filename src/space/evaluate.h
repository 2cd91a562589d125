#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "space/syntax.h"

namespace tensmith::space {

// Gives the value of a name, or null if there is none.
using Scope = std::function<const Value*(std::string_view name)>;

// The value that Python would give, except that integers have 64 bits and that lists and tuples are one type.
// Rejects, with its place, what Python would raise an error for and what would take more than a moment to work out.
Value evaluate(const Syntax& expression, const Scope& scope);
// The same, and adds the work that it took to `steps`.
Value evaluate(const Syntax& expression, const Scope& scope, std::int64_t& steps);

// The names that `evaluate` may ask its scope for, each at its first use. Rejects a call of an unknown function.
std::vector<const Syntax*> free_names(const Syntax& expression);

}  // namespace tensmith::space
