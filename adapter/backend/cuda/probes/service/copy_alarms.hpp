#pragma once

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/monitors/monitor.hpp"
#include "backend/monitor_messages.hpp"

namespace gpudap::backend::probes {

/// This works out which bytes of the range a bulk copy touches, and where it takes them from. There may be none, since
/// the GPU's own test is coarser.
void describe_bulk_copy(const Monitor& monitor, const helper::AlarmRecord::Lane& lane, const WatchedRange& watched,
                        Alarm& alarm);

}  // namespace gpudap::backend::probes
