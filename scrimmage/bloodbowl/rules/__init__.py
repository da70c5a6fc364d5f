"""The rules of Blood Bowl as botbowl plays them, one module to a family.

A rule never calls the rules that follow from it. It schedules them on the game's stack, last first, or asks a coach
a question; `engine` runs the stack until there is a question. "Quirk" marks a departure from the rule book that
botbowl makes and that is kept, so that results compare.
"""
