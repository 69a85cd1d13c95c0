// Finding a spot by the words that a list shows of it.
#pragma once

#include <string>
#include <vector>

namespace libsadapt {

// In lower case and without accents, for Latin, Greek and Cyrillic letters. A phone has no locale
// that would do it.
std::string folded(std::string text);

// The words of a search, folded.
std::vector<std::string> words_of(const std::string& search);

// What an operator reads for the statuses and warnings in `names`, which spaces separate.
std::string titles_of(std::string names);

}  // namespace libsadapt
