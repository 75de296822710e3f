/* A library's build steps. For each source:
 *
 *   source --front--> <target>/x.ptx --assemble--> <target>/x.image --module--> modules/x.kiln
 *                           \--types--> <target>/x.types ------------/              |
 *                                          <name>.kiln, <name>.h, lib<name>.a <--embed
 *
 * Relocatable sources share one module, and a link step for each target comes before it. */
#ifndef PLAN_GRAPH_H
#define PLAN_GRAPH_H

#include "inputs.h"
#include "setting_table.h"
#include "source_groups.h"

typedef struct planned_step planned_step;
typedef VEC(planned_step *) planned_steps;

struct planned_step {
    step_kind kind;
    const source_group *group;
    const char *output, *recipe;
    const char *source;  /* for a link and its module, the first relocatable source */
    const char *variant; /* its label, or "" */
    planned_steps after; /* the steps whose outputs it reads */
    bool types_follow;   /* front: a types step reads this IR */
    bool limited;        /* module: some of the library's targets are left out on purpose */

    /* staleness_judge sets these. */
    bool stale;
    step_inputs inputs;
};

typedef struct {
    sorted_sources sources;
    planned_steps steps; /* each comes after those that it reads, so embed is last */
    strings unbuilt;     /* the sources that none of the targets can build */
} library_graph;

/* KILN_LIBS, less repeats. */
strings graph_libraries(const make_variables *all);

/* A path below KILN_BUILD. */
const char *graph_path(const make_variables *all, const char *below);

bool graph_build(const make_variables *all, const char *library, library_graph *out);

/* Whether the step runs a front end whose command an editor could use. */
bool graph_step_is_for_editors(const planned_step *step);

/* The files that the embed step writes in `folder`, those of <name>.beside aside. */
strings graph_outputs(const char *folder, const char *library, bool linkable);

#endif
