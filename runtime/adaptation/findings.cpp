#include "adaptation/findings.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>
#include <string_view>

namespace libsadapt {
namespace {

#define MISFIT " (misfit %.1f to %.1f)"

// Each pattern takes its finding's numbers in order, and may leave the last ones out.
const std::map<std::string_view, const char*> kWording = {
    // The scheduler's.
    {"failed", "the adaptation failed"},
    {"not-stored", "the candidate could not be kept"},
    {"rolled-back", "rolled back on request"},
    {"unlabelled", "a label was taken back"},
    {"taken-over", "a new model learnt the labels"},
    {"classes-added", "learnt the added classes"},

    // The drift correction.
    {"channels-masked", "channels that do not follow the light: %.0f, and %.0f before"},
    {"clipping-began", "lines have begun to clip, and are filled in"},
    {"clipping-ended", "lines no longer clip"},
    {"calibrated", "corrected the drift" MISFIT},
    {"calibrated-unguarded", "corrected the drift with no guard" MISFIT},
    {"drift-gone", "the drift has gone, and its correction with it" MISFIT},
    {"fit-partial", "no new drift correction: it would be worse for the newest spectra" MISFIT},
    {"no-fit", "no drift correction fits: the material has changed, or the plasma" MISFIT},
    {"fit-implausible",
     "no new drift correction: no instrument drifts as this fit would have it" MISFIT},
    {"fit-no-better", "no new drift correction: it fits little better" MISFIT},
    // The correction in force, which a decision's `drift` words. The shift in nm at the blue end,
    // on average and at the red end; the blue response's relative change against the red's; the
    // width; the dark level in counts; the fringes' depth; and the number of broken channels.
    {"instrument", ""},
    {"novelty-limit", "novelty's limit follows most classes, from %.2f to %.2f"},
    {"nothing-new", "nothing new to correct"},
    {"no-drift", "no drift"},
    {"too-few-spectra", "too few spectra yet to tell of drift"},

    // The classifier.
    {"all-novel", "all recent spectra are novel, so none is learnt from: check the instrument"},
    {"ustm-small", "USTM has only %.0f familiar spectra to retrain on"},
    {"retrained", "retrained"},
    {"weights-reset", "went back to generation 0's weights"},
    {"diverged", "kept the weights: retraining diverged"},
    {"weights-forget", "kept the weights: retrained ones forget LLTM"},
    {"label-accuracy", "the user's %.0f labels %.0f%% to %.0f%%"},
    {"classes-moved", "classes have moved: shots lie %.2f times as far from them as usual"},
    {"ustm-shots", "learnt from USTM's %.0f spectra"},
    {"lltm-kept", "every class keeps %.0f%% or more of its recall on LLTM"},

    // The contents.
    {"contents-corrected",
     "corrected the contents: the classes were off by %.1f times a shot's scatter, and now %.1f"},
    {"contents-widened", "most classes look less familiar, so intervals are %.2f times as wide"},
    {"contents-steady", "the contents no longer drift"},

    // dann.
    {"ustm-empty", "USTM holds no usable spectrum"},
    {"dann", "retrained for %.0f steps on LLTM and %.0f recent spectra; dann has no guard"},
};

}  // namespace

std::string reason_for(const Findings& findings) {
  std::string reason;
  for (const auto& [code, numbers, cause] : findings) {
    std::array<double, 6> n{};
    std::copy_n(numbers.begin(), std::min(numbers.size(), n.size()), n.begin());
    append_clause(reason, format(kWording.at(code), n[0], n[1], n[2], n[3], n[4], n[5]));
    if (!cause.empty()) reason += ": " + cause;
  }
  return reason;
}

std::string format(const char* pattern, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

void append_clause(std::string& text, const std::string& clause) {
  if (!text.empty() && !clause.empty()) text += "; ";
  text += clause;
}

}  // namespace libsadapt
