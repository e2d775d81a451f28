// A graph that is ready to launch has fixed functions. To run twins in it, or to number its kernels one by one, the
// helper launches an edited copy. The program's own graph is never changed.
#pragma once

#include "backend/cuda/helper/driver.hpp"

namespace gpudap::backend::helper {

Result on_instantiate_graph(Call& call);
Result on_update_graph(Call& call);
Result on_change_graph_node(Call& call);
Result on_destroy_graph(Call& call);
Result on_launch_graph(Call& call);

/// This needs the lock.
void forget_graphs();

}  // namespace gpudap::backend::helper
