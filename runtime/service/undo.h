// The one undo. Whatever changes the facts in force, or the model, what was learnt is fitted to
// them again, and the answers that rested on what has gone are given again, or marked.
//
// Nothing here commits, so each is all or nothing.
#pragma once

#include "service/service.h"

namespace libsadapt {

// These give their entries, with the generation that then answers and how many answers they
// touched. A new label undoes the older ones of its shots.
Json add_label(Service& service, Fact label, Json entry);
Json unlabel(Service& service, const std::vector<int64_t>& ids);
Json take_back(Service& service, const std::string& kind);  // the newest standardization or assay
Json roll_back(Service& service, int64_t generation);

// On starting. A new model takes the facts over, and logs what it could not carry.
void take_over(Service& service);

}  // namespace libsadapt
