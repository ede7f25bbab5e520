import { addCheck } from '../commands/check';
import { runProgram } from '../program';

void runProgram([addCheck]);
