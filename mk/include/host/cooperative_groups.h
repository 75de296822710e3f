#pragma once

#include "kiln/groups.h"
