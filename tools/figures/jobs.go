package main
const usualSeeds = 4
