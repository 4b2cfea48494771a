#pragma once

namespace vega {

/// The GPUs that the built-in engines can use. A worker counts them, so that this process loads no engine.
int visible_gpus();

}  // namespace vega
