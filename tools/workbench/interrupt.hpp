#pragma once

#include <csignal>
#include <functional>
#include <list>
#include <mutex>

/// A clean end after Ctrl-C, or a scheduler's SIGTERM, whatever the main thread is waiting for.
namespace gantry::workbench {

sigset_t interrupting_signals();

/// Before any thread has started. From then on such a signal calls `clean_up_for_good` on a thread
/// of its own, and ends the process as it would have.
void handle_interrupts(const sigset_t& signals = interrupting_signals());

/// Runs every `OnInterrupt`, the latest first. No `Uninterrupted` begins after it.
void clean_up_for_good();

/// A signal waits while this lives.
class Uninterrupted {
public:
    Uninterrupted();

private:
    std::unique_lock<std::recursive_mutex> lock_;
};

class OnInterrupt {
public:
    explicit OnInterrupt(std::function<void()> clean_up);
    OnInterrupt(const OnInterrupt&) = delete;
    OnInterrupt(OnInterrupt&&) = delete;
    OnInterrupt& operator=(const OnInterrupt&) = delete;
    OnInterrupt& operator=(OnInterrupt&&) = delete;
    ~OnInterrupt();

private:
    std::list<std::function<void()>>::iterator entry_;
};

}  // namespace gantry::workbench
