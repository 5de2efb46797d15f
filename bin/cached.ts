#!/usr/bin/env node
// The build puts this in the place of each program that a user waits for, and adds `.main` to that program's name.
import { basename } from 'node:path';
import { runCompiled } from '#server/config/code-cache.ts';

const save = runCompiled(import.meta.dirname, `./${basename(import.meta.filename, '.js')}.main.js`);
if (process.env.HERDLENS_BUILDING) process.once('exit', save);
