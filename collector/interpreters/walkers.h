// The runtimes' walkers. libprof.so includes this too, so none of them may need a library.
#pragma once

#include <type_traits>

#include "collector/interpreters/cpython/walker.h"
#include "collector/interpreters/ruby/walker.h"
#include "preload/shared/interpreters/frame_writer.h"

namespace prof::interpreters {

template <shared::FrameWalker... All>
struct WalkerList {
  template <class Walker>
  static shared::InterpreterLayout layout_for(const typename Walker::Layout& fields) {
    // The collector compares layouts by their bytes.
    static_assert(std::has_unique_object_representations_v<typename Walker::Layout>);
    shared::InterpreterLayout layout;
    constexpr bool kIsIt[] = {std::is_same_v<Walker, All>...};
    while (!kIsIt[layout.walker]) ++layout.walker;
    __builtin_memcpy(layout.fields, &fields, sizeof fields);
    return layout;
  }

  static void write(shared::FrameWriter& writer, uint16_t interpreter,
                    const shared::InterpreterLayout& layout, const shared::ThreadIdentity& thread) {
    uint32_t index = 0;
    ((layout.walker == index++ ? writer.write<All>(interpreter, layout, thread) : void()), ...);
  }
};

using Walkers = WalkerList<cpython::Walker, ruby::Walker>;

}  // namespace prof::interpreters
