// What the last model had learnt, and the standardizations and checks that speak of it.
#pragma once

#include "migrate/old_journal.h"

namespace libsadapt {

class Model;

// Its generations, its timeline, and the standardizations that those generations have.
void carry_generations(Upgrade& upgrade, const OldModel& old, const Model& starting);

// After those: makes facts of the log's checks.
void carry_checks(Upgrade& upgrade, const OldModel& last_used);

}  // namespace libsadapt
