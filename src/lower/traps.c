/* Traps: instructions at which the interpreter stops to look at the frame's anchors (interp/anchors.c).
 *
 * A trap is the opcode TRAP, written over that of an instruction that has a site. What it covers is kept at the end of
 * the routine. So code that drops no mortal pays nothing, and a frame that holds one pays only where it may let go. */
#include "lower/routine.h"

static Trap *trap_of(const Routine *routine, const Site *site)
{
    return (Trap *)(routine->instructions + routine->word_count) + (site - routine->sites);
}

Opcode routine_covered_opcode(const Routine *routine, const Instruction *pc)
{
    return trap_of(routine, routine_site(routine, pc))->covered;
}

void routine_rewrite(const Routine *routine, const Instruction *pc, Opcode op)
{
    if (UNLIKELY(pc->op == OP_TRAP))
        trap_of(routine, routine_site(routine, pc))->covered = op;
    else
        ((Instruction *)pc)->op = op;
}

void routine_set_trap(Routine *routine, const Site *site)
{
    Instruction *pc = routine->instructions + site->position;
    Trap *trap = trap_of(routine, site);

    if (trap->count == 0) {
        trap->covered = pc->op;
        pc->op = OP_TRAP;
    }
    trap->count++;
}

/* Retiring the routine may have written over the trap. */
void routine_lift_trap(Routine *routine, const Site *site)
{
    Instruction *pc = routine->instructions + site->position;
    Trap *trap = trap_of(routine, site);

    if (--trap->count == 0 && pc->op == OP_TRAP)
        pc->op = trap->covered;
}

void routine_lift_all_traps(Routine *routine)
{
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        if (trap_of(routine, site)->count) {
            trap_of(routine, site)->count = 1;
            routine_lift_trap(routine, site);
        }
    }
}
