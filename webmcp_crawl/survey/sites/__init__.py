"""The history of each site over all the nights of a store."""
