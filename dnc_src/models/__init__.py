"""The DNC, its memory, and how any recurrent model is run through episodes and scored."""
