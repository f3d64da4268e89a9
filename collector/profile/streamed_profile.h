// Profiles whose samples need not be in memory.
#pragma once

#include <functional>
#include <span>

#include "collector/profile/profile.h"

namespace prof::inline profile {

using SampleVisitor = std::function<void(std::span<const Sample>)>;

struct StreamedProfile {
  // Its `samples` are only totals, for each thread, metric and state, with the time of the latest. Waits
  // are also kept apart by stack. Other stacks, and all labels, mean nothing.
  Profile profile;
  // Reads the samples, a batch at a time and in no order. The visitor may change them. Throws Error if a file
  // has changed.
  std::function<void(const std::function<void(std::span<Sample>)>&)> read_samples;
};

// Refers to a profile of either kind.
class ProfileSource {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  ProfileSource(const Profile& profile) : profile_(&profile) {}
  ProfileSource(const StreamedProfile& streamed) : profile_(&streamed.profile), streamed_(&streamed) {}
  // NOLINTEND(google-explicit-constructor)

  // Its `samples` may be only totals.
  const Profile& profile() const { return *profile_; }

  void for_each_batch(const SampleVisitor& visit) const {
    if (streamed_ != nullptr) return streamed_->read_samples(visit);
    visit(profile_->samples);
  }

 private:
  const Profile* profile_;
  const StreamedProfile* streamed_ = nullptr;
};

}  // namespace prof::inline profile
