"""A throwaway clinic for trying the product."""
